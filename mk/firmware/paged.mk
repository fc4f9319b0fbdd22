# A kernel with paging, for the live suite.

$(call firmware,paged,rv64,tests/firmware/paged.c)
