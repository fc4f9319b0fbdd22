/* The release that the replays were seen in. */
#define KERNEL_VERSION_NUMBER 0x40300
