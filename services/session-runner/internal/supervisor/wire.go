package supervisor

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"
	"net"
	"os"
	"syscall"
)

// request starts a command or, without arguments, stops the one that runs. Beside it travel the command's three
// standard files, then its Landlock ruleset if it has one.
type request struct {
	Args, Env []string
	Dir       string
	Terminal  bool

	files []*os.File
}

// reply is sent once a command and all its descendants have gone.
type reply struct {
	// Failure is why it could not start.
	Failure string
	Status  uint32
}

func send(conn *net.UnixConn, message any, files ...*os.File) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(message); err != nil {
		return err
	}
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	if _, _, err := conn.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), rights, nil); err != nil {
		return err
	}
	_, err := body.WriteTo(conn)
	return err
}

func receive(conn *net.UnixConn, message any) (files []*os.File, err error) {
	header, rights := make([]byte, 4), make([]byte, 128)
	size, rightsSize, _, _, err := conn.ReadMsgUnix(header, rights)
	if err != nil {
		return nil, err
	}
	if size < len(header) {
		return nil, io.ErrUnexpectedEOF
	}
	if attached, _ := syscall.ParseSocketControlMessage(rights[:rightsSize]); len(attached) > 0 {
		fds, _ := syscall.ParseUnixRights(&attached[0])
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	body := make([]byte, binary.BigEndian.Uint32(header))
	if _, err := io.ReadFull(conn, body); err != nil {
		return files, err
	}
	return files, gob.NewDecoder(bytes.NewReader(body)).Decode(message)
}

func connection(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
