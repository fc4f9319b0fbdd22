/* The interrupts between CPUs that have been sent and not yet handled. */
#include "reader/analysis/ipis.h"

#include <string.h>

#include "reader/base/must.h"
#include "reader/event/payload.h"

/* With more, their handlers are not logged. */
#define MAX_PENDING 1024u

struct sent_ipi *ipis_send(struct ipis *ipis, const struct tb_thread *sender,
			   const struct tb_record *record)
{
	struct sent_ipi *ipi;

	if (record_ipi_cpu(record) >= TB_MAX_CPUS || ipis->pending.count == MAX_PENDING)
		return NULL;
	ipi = must(array_push(&ipis->pending));
	*ipi = (struct sent_ipi){ .sender = sender,
				  .time_ns = record->time_ns,
				  .irq = record_ipi_irq(record),
				  .ip = record_ip(record),
				  .from_cpu = record->cpu,
				  .to_cpu = (uint32_t)record_ipi_cpu(record) };
	return ipi;
}

/* `cpu` may be TB_ALL_CPUS, and `irq` NULL for any. */
static bool take(struct ipis *ipis, uint32_t cpu, const uint64_t *irq, struct sent_ipi *ipi)
{
	for (size_t i = 0; i < ipis->pending.count; i++) {
		struct sent_ipi *at = &ipis->pending.items[i];

		if ((cpu != TB_ALL_CPUS && at->to_cpu != cpu) || (irq && at->irq != *irq))
			continue;
		*ipi = *at;
		memmove(at, at + 1, (--ipis->pending.count - i) * sizeof(*at));
		return true;
	}
	return false;
}

bool ipis_take(struct ipis *ipis, const struct tb_record *record, struct sent_ipi *ipi)
{
	return take(ipis, record->cpu, &(uint64_t){ record_irq(record) }, ipi);
}

bool ipis_lose(struct ipis *ipis, const struct tb_gap *gap, struct sent_ipi *ipi)
{
	return (gap->classes & TB_CLASS_IRQ) && take(ipis, gap->cpu, NULL, ipi);
}

void ipis_carry(struct carrier *carrier, struct ipis *ipis)
{
	CARRIES(struct ipis);
	CARRIES(struct sent_ipi);
	CARRY_LENGTH(carrier, &ipis->pending);
	for (size_t i = 0; i < ipis->pending.count; i++) {
		struct sent_ipi *ipi = &ipis->pending.items[i];

		NOT_CARRIED(ipi->tag);
		CARRY_THREAD(carrier, ipi->sender);
		CARRY(carrier, ipi->time_ns, ipi->irq, ipi->ip);
		CARRY_CPU(carrier, ipi->from_cpu);
		CARRY_BELOW(carrier, ipi->to_cpu, TB_MAX_CPUS);
	}
}
