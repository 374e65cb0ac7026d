// The HTML form of `show`: one page, with a tree of files and a listing of each.
#pragma once

#include "coverage/write/show_options.h"

// Writes FOLDER/index.html, which holds only the tree, and a script for each file that the page
// loads when it shows that file. Without a folder, `out` gets a page that holds everything.
struct pgokit_error *show_as_html(const struct coverage *coverage,
                                  const struct show_options *options,
                                  const struct warnings *warnings, struct buffer *out);
