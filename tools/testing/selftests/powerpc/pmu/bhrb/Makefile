# SPDX-License-Identifier: GPL-2.0
TEST_GEN_PROGS := bhrb_kinds_test bhrb_privilege_test bhrb_sharing_test bhrb_text_test
TEST_GEN_PROGS_EXTENDED := bhrb_workload

CHECKER := ../../../branch_stack
LOCAL_HDRS := bhrb.h $(CHECKER)/branch_check.h $(CHECKER)/branch_labels.h

top_srcdir = ../../../../../..
include ../../../lib.mk
include ../../flags.mk

# The absolute branches in labelled.S reach only the first 32 MB.
CFLAGS += -D_GNU_SOURCE= $(KHDR_INCLUDES) -fno-pie
LDFLAGS += -no-pie -Wl,-Ttext-segment=0x1000000

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): $(CHECKER)/branch_check.c labelled.S loops.S
