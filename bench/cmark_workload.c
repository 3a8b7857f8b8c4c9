/* Turns a Markdown file into HTML, so many times. */
#include <cmark.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_TEXT = 1 << 20 };

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (!file) {
    fputs("usage: cmark FILE ROUNDS\n", stderr);
    return 2;
  }
  char *text = malloc(LARGEST_TEXT);
  const size_t size = text ? fread(text, 1, LARGEST_TEXT, file) : 0;
  fclose(file);
  for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
    free(cmark_markdown_to_html(text, size, CMARK_OPT_DEFAULT));
  free(text);
  return 0;
}
