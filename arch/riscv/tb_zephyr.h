/* RISC-V under Zephyr: an interrupt's number is the trap's cause. */
#ifndef TB_ZEPHYR_H
#define TB_ZEPHYR_H

/* The interrupt being handled, or 0 if it is not to be traced. */
TB_INLINE uint32_t tb_zephyr_irq(void)
{
	return (uint32_t)TB_CSR_READ(TB_RISCV_MODE "cause") & CONFIG_RISCV_MCAUSE_EXCEPTION_MASK;
}

/* A core with a PLIC has the standard causes. Any other numbers them as it likes. */
TB_INLINE void tb_zephyr_name_irqs(void)
{
	if (!IS_ENABLED(CONFIG_RISCV_HAS_PLIC))
		return;

	if (IS_ENABLED(CONFIG_SMP))
		(void)tb_name_irq(3, "IPI");
	(void)tb_name_irq(7, "timer");
	(void)tb_name_irq(11, "external");
}

#endif
