module memgrpc

go 1.19
