---
- { id: 1, address: 0x10, function: 0x10, kind: function-enter, always-instrument: true, function-name: 'main' }
- { id: 2, address: 0x20, function: 0x20, kind: function-enter, always-instrument: true, function-name: 'db::Table::scan(int)' }
- { id: 3, address: 0x30, function: 0x30, kind: function-enter, always-instrument: true, function-name: 'db::match(std::string const&)' }
- { id: 4, address: 0x40, function: 0x40, kind: function-enter, always-instrument: true, function-name: 'log::write<&>(char)' }
...
