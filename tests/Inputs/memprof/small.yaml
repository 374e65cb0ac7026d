# A heap profile and a data access profile.
---
HeapProfileRecords:
  - GUID: make_table
    AllocSites:
      - Callstack:
          - { Function: make_table, LineOffset: 2, Column: 9, IsInlineFrame: false }
          - { Function: main, LineOffset: 4, Column: 3, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 2
          TotalSize: 4096
          TotalLifetime: 900000
          TotalLifetimeAccessDensity: 1
  - GUID: main
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 4, Column: 3, IsInlineFrame: false }
        CalleeGuids: [ make_table, 0x2a ]
DataAccessProfiles:
  SampledRecords:
    - Symbol: größe
      AccessCount: 70
      Locations:
        - FileName: src/größe.c
          Line: 12
    - Hash: 77
      AccessCount: 900
  KnownColdSymbols:
    - idle_table
  KnownColdStrHashes: [ 5, 3 ]
...
