/* What <tbuf/freertos.h> reads of ESP-IDF's configuration. */
#define CONFIG_FREERTOS_NUMBER_OF_CORES configNUMBER_OF_CORES
