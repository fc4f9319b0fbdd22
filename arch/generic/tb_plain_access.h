/* Loads and stores with no atomic instruction. The includer gives tb_arch_order(), its barrier. */
#ifndef TB_PLAIN_ACCESS_H
#define TB_PLAIN_ACCESS_H

#define tb_arch_acquire() tb_arch_order()

#define tb_arch_load(pointer) (*(const volatile __typeof__(*(pointer)) *)(pointer))
#define tb_arch_store(pointer, value) \
	((void)(*(volatile __typeof__(*(pointer)) *)(pointer) = (value)))

#define tb_arch_load_acquire(pointer)                                      \
	__extension__({                                                    \
		__typeof__(*(pointer)) tb_loaded_ = tb_arch_load(pointer); \
		tb_arch_order();                                           \
		tb_loaded_;                                                \
	})

#define tb_arch_store_release(pointer, value) (tb_arch_order(), tb_arch_store(pointer, value))

#endif
