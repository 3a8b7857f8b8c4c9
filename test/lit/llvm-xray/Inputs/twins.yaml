---
header: { version: 1, type: 0, constant-tsc: true, nonstop-tsc: true, cycle-frequency: 2394567891 }
records:
  - { type: 0, func-id: 9, function: step, cpu: 0, thread: 1, kind: function-enter, tsc: 1798198397925468667 }
  - { type: 0, func-id: 4, function: step, cpu: 0, thread: 1, kind: function-enter, tsc: 1798198397925468667 }
  - { type: 0, func-id: 4, function: step, cpu: 0, thread: 1, kind: function-exit, tsc: 1798198397925468667 }
  - { type: 0, func-id: 4, function: step, cpu: 0, thread: 1, kind: function-enter, tsc: 1798198397925468667 }
  - { type: 0, func-id: 5, function: '"<a\b>', cpu: 0, thread: 1, kind: function-enter, tsc: 1798198397925468667 }
  - { type: 0, func-id: 5, function: '"<a\b>', cpu: 0, thread: 1, kind: function-exit, tsc: 1798198397925468667 }
  - { type: 0, func-id: 4, function: step, cpu: 0, thread: 1, kind: function-exit, tsc: 1798198397925468668 }
  - { type: 0, func-id: 9, function: step, cpu: 0, thread: 1, kind: function-exit, tsc: 1798998397925468671 }
...
