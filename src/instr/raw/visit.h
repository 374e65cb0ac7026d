// Giving the functions of raw dumps to a visitor (instr/view.h).
#pragma once

#include "instr/raw/read.h"
#include "instr/view.h"

// Visits every dump that the reader has accepted. Their file must still be open.
struct pgokit_error *raw_reader_visit(const struct raw_reader *reader,
                                      struct record_visitor visitor);
