- 
  before: 
    "julia_fib_1":
        instructions: 66
        basicblocks: 17
  time_ns: 2500000
  optlevel: 2
  after: 
    "julia_fib_1":
        instructions: 28
        basicblocks: 7
- 
  before: 
    "julia_odd "name": x_2":
        instructions: 100
        basicblocks: 10
    "julia_unlisted_3":
        instructions: 20
        basicblocks: 2
  time_ns: 40000000
  optlevel: 2
  after: 
    "julia_odd "name": x_2":
        instructions: 300
        basicblocks: 4
    "julia_unlisted_3":
        instructions: 5
        basicblocks: 1
- 
  before: 
  time_ns: 1000
  optlevel: 2
  after: 
- 
  before: 
  time_ns: 2000
  optlevel: 2
  after: 
- 
  before: 
    "julia_fib_4":
        instructions: 17
        basicblocks: 3
  time_ns: 1500000
  optlevel: 2
  after: 
    "julia_fib_4":
        instructions: 9
        basicblocks: 3
