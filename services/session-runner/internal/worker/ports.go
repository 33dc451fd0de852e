package worker

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// The ranges lie below the ports that the system hands out by itself.
const firstPort, portsPerJob, portRanges = 20_000, 20, 600

// reservePorts finds a range of ports that no other job on this machine has, under any worker. The range is
// reserved by listening on the port before it, which a crash gives up too.
func reservePorts() (first, last int, reservation io.Closer, err error) {
	for _, i := range rand.Perm(portRanges) {
		mark := firstPort + i*(portsPerJob+1)
		if reservation, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", mark)); err == nil {
			return mark + 1, mark + portsPerJob, reservation, nil
		}
	}
	return 0, 0, nil, errors.Join(errors.New("no range of ports is free for the job"), err)
}
