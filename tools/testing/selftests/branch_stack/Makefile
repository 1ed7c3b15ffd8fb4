# SPDX-License-Identifier: GPL-2.0
# POWER's tests are in ../powerpc/pmu/bhrb.
ARCH ?= $(shell uname -m)

ifneq ($(filter x86 x86_64,$(ARCH)),)
TEST_GEN_PROGS := lbr_test
endif

LOCAL_HDRS := branch_check.h branch_labels.h

include ../lib.mk

CFLAGS += -O2 -Wall $(KHDR_INCLUDES)

$(OUTPUT)/lbr_test: branch_check.c lbr_labelled.S
