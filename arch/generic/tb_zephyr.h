/* Any other CPU under Zephyr, whose hooks do not say which interrupt it is. */
#ifndef TB_ZEPHYR_H
#define TB_ZEPHYR_H

#define tb_zephyr_irq() tb_rtos_irq()
#define tb_zephyr_name_irqs() ((void)0)

#endif
