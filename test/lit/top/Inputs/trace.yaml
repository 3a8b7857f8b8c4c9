---
header:
  version: 1
  type: 0
  constant-tsc: true
  nonstop-tsc: true
  cycle-frequency: 1000000
records:
  - { type: 0, func-id: 1, cpu: 0, thread: 1, kind: function-enter, tsc: 1 }
  - { type: 0, func-id: 2, cpu: 0, thread: 1, kind: function-enter, tsc: 101 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-enter, tsc: 101 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-exit, tsc: 201 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-enter, tsc: 201 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-exit, tsc: 301 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-enter, tsc: 301 }
  - { type: 0, func-id: 3, cpu: 0, thread: 1, kind: function-exit, tsc: 601 }
  - { type: 0, func-id: 2, cpu: 0, thread: 1, kind: function-exit, tsc: 701 }
  - { type: 0, func-id: 4, cpu: 0, thread: 1, kind: function-enter, tsc: 701 }
  - { type: 0, func-id: 4, cpu: 0, thread: 1, kind: function-exit, tsc: 751 }
  - { type: 0, func-id: 1, cpu: 0, thread: 1, kind: function-exit, tsc: 1001 }
...
