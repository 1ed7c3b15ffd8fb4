/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command that the user typed, to be suggested back with a few options changed.
 *
 * Options are named by their long names, however the user spelt them.
 */
#ifndef __PERF_COMMAND_LINE_H
#define __PERF_COMMAND_LINE_H

struct option;

void command_line__save(int argc, const char **argv, const struct option *options);
void command_line__set(const char *name, const char *value);
void command_line__drop(const char *name);
void command_line__undo(void);
char *command_line__str(void);
void command_line__suggest(const char *lead);

#endif /* __PERF_COMMAND_LINE_H */
