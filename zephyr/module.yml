# Makes this repository a Zephyr module. docs/zephyr.md says how to use it.
name: tbuf
build:
  cmake: runtime/port/zephyr
  kconfig: runtime/port/zephyr/Kconfig
