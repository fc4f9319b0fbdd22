# A kernel with paging, for the live suite.

paged.boards := rv64
paged.sources := tests/firmware/paged.c
