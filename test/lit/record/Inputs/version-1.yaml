---
- { id: 1, address: 0x245B0, function: 0x245B0, kind: function-enter, always-instrument: false, function-name: '', version: 2 }
- { id: 1, address: 0x245CA, function: 0x245B0, kind: function-exit, always-instrument: false, function-name: '', version: 2 }
- { id: 2, address: 0x245E0, function: 0x245E0, kind: function-enter, always-instrument: false, function-name: '', version: 2 }
- { id: 3, address: 0x24600, function: 0x24600, kind: function-enter, always-instrument: false, function-name: '', version: 2 }
- { id: 3, address: 0x24640, function: 0x24600, kind: function-exit, always-instrument: false, function-name: '', version: 2 }
...
