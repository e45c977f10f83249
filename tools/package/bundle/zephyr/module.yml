name: ingot
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
