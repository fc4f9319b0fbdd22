/* A board that has chosen a UART for tbuf. */
struct device;

#define DT_HAS_CHOSEN(name) 1
#define DEVICE_DT_GET(node) NULL
#define device_is_ready(device) true

void uart_poll_out(const struct device *device, unsigned char byte);
