/*
 * Groups the variables that a data access profile marks as hot or cold. Link with
 * -Wl,-T,hot-cold-data.ld; GNU ld and lld both add it to their default layout.
 *
 * Each kind of data is laid out as unmarked, hot, then cold. Constants that hold addresses
 * (.data.rel.ro) are left alone, since moving them would take them out of read-only memory.
 *
 * .rodata and .data would not do as anchors. lld fails if the output has none, and GNU ld puts
 * what is inserted before them into the previous region: with the code, or under -z now, RELRO.
 */
SECTIONS {
  .rodata.hot : { *(.rodata.hot .rodata.hot.*) }
  .rodata.unlikely : { *(.rodata.unlikely .rodata.unlikely.*) }
} INSERT BEFORE .eh_frame;

SECTIONS {
  .data.hot : { *(.data.hot .data.hot.*) }
  .data.unlikely : { *(.data.unlikely .data.unlikely.*) }
} INSERT BEFORE .bss;

SECTIONS {
  .bss.hot : { *(.bss.hot .bss.hot.*) }
  .bss.unlikely : { *(.bss.unlikely .bss.unlikely.*) }
} INSERT AFTER .bss;
