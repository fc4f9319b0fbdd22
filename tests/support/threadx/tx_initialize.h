/* The mock kernel's system state while it starts. */
#ifndef MOCK_TX_INITIALIZE_H
#define MOCK_TX_INITIALIZE_H

#define TX_INITIALIZE_IN_PROGRESS 0xf0f0f0f0u

#endif
