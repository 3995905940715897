/* The man page and the shells' completions, from the commands' own descriptions. */
#ifndef JP_CLI_MANUAL_H
#define JP_CLI_MANUAL_H

#include <stdio.h>

void jp_print_man_page(FILE *out);
void jp_print_markdown_manual(FILE *out);
void jp_print_bash_completion(FILE *out);
void jp_print_zsh_completion(FILE *out);
void jp_print_fish_completion(FILE *out);

#endif
