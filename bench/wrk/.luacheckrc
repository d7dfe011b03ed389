-- wrk runs LuaJIT. It gives a script the table `wrk`, and calls these functions by their names.
std = "luajit"
read_globals = { "wrk" }
globals = { "init", "delay", "request", "response" }
