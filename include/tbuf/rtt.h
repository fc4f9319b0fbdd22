/*
 * A sink for the stream that is an RTT up channel: a ring of bytes in RAM, which a debug probe
 * empties while the CPU runs.
 *
 * Probes expect one control block. So if the program has its own, under the usual name _SEGGER_RTT,
 * tbuf takes a free up channel there. Otherwise it makes a block, in which it has channel 0. Either
 * way the channel's name is "tbuf". A program that calls none of this links none of it.
 */
#ifndef TBUF_RTT_H
#define TBUF_RTT_H

#include "stream.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room that the caller provides. What it holds is private, and its size may differ by release. */
struct tb_rtt {
	unsigned char bytes_[56 + 6 * sizeof(void *)] __attribute__((aligned(8)));
};

/*
 * Sets `rtt` up with the `bytes` at `ring`; both stay the caller's. They must lie in RAM that the
 * probe reaches, and that no data cache covers.
 *
 * Returns the channel's number; TB_ERR_ARGUMENT if `bytes` is below 2 or above 2^31;
 * TB_ERR_NO_BUFFER if the program's block is not initialised yet; or TB_ERR_NO_ROOM if it has no
 * free up channel besides the console's. After the last two, the sink keeps trying.
 */
int tb_rtt_start(struct tb_rtt *rtt, void *ring, size_t bytes);

/* Likewise, in a control block that has another name, or with NULL in one of tbuf's own. */
int tb_rtt_start_in(struct tb_rtt *rtt, void *control_block, void *ring, size_t bytes);

/*
 * The sink for tb_stream_start(), whose `user` is the struct tb_rtt.
 *
 * If the ring stays full for two seconds, no probe is reading. From then until one does, the sink
 * drops what it is given, so that the idle loop can sleep and tb_stream_dump() returns. It drops
 * nothing if the probe has set the channel to block.
 */
size_t tb_rtt_sink(void *rtt, const uint8_t *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
