/*
 * Groups the variables that a data access profile marks as hot or cold. Link with
 * -Wl,-T,hot-cold-data.ld; GNU ld and lld both add it to their default layout.
 *
 * Each kind of data is laid out as cold, hot, then unmarked. Constants that hold addresses
 * (.data.rel.ro) are left alone, since moving them would take them out of read-only memory.
 */
SECTIONS {
  .rodata.unlikely : { *(.rodata.unlikely .rodata.unlikely.*) }
  .rodata.hot : { *(.rodata.hot .rodata.hot.*) }
} INSERT BEFORE .rodata;

SECTIONS {
  .data.unlikely : { *(.data.unlikely .data.unlikely.*) }
  .data.hot : { *(.data.hot .data.hot.*) }
} INSERT BEFORE .data;

SECTIONS {
  .bss.unlikely : { *(.bss.unlikely .bss.unlikely.*) }
  .bss.hot : { *(.bss.hot .bss.hot.*) }
} INSERT BEFORE .bss;
