package sandboxtest

import (
	"io"
	"net"
	"runtime"
	"sync"
	"time"
)

// network listens on loopback and on Unix sockets, and lets code try each.
func (tr *trial) network() error {
	targets := [][2]string{{"tcp", "127.0.0.1:0"}, {"udp", "127.0.0.1:0"}, {"unix", tr.path("stream")}}
	if runtime.GOOS == "linux" {
		targets = append(targets, [2]string{"unixgram", tr.path("datagram")}, [2]string{"unix", "@" + tr.secret})
	}
	heard := make(chan string, len(targets))
	var listeners sync.WaitGroup
	defer listeners.Wait()
	for i, target := range targets {
		listener, address, wait, err := listen(target[0], target[1])
		if err != nil {
			return err
		}
		defer listener.Close()
		targets[i][1] = address.String()
		listeners.Go(func() {
			if wait() == nil {
				heard <- target[0] + " " + address.String()
			}
		})
	}
	_, err := tr.attempt("network", targets)
	select {
	case target := <-heard:
		return breach("code reached the host's listener on %s", target)
	case <-time.After(200 * time.Millisecond):
		return err
	}
}

// listen returns a listener, and a function that returns nil when it is reached.
func listen(network, address string) (io.Closer, net.Addr, func() error, error) {
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return nil, nil, nil, err
		}
		return conn, conn.LocalAddr(), func() error {
			_, _, err := conn.ReadFrom(make([]byte, 16))
			return err
		}, nil
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, nil, nil, err
	}
	return listener, listener.Addr(), func() error {
		conn, err := listener.Accept()
		if err == nil {
			conn.Close()
		}
		return err
	}, nil
}
