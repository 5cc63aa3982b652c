package filesystem

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// cluster is an HDFS cluster.
type cluster struct {
	options hdfs.ClientOptions
	timeout time.Duration
	umask   fs.FileMode
	// Where Hadoop's configuration gives none, these are the namenode's.
	replication int
	blockSize   int64
	// kerberos is nil where the user's name is enough.
	kerberos     *Kerberos
	kerberosKeys string
	datanodes    datanodes
	// truncations holds those under way, by the file's name.
	truncations sync.Map

	mu         sync.Mutex
	connection *connection
}

func (c *cluster) with(action func(*connection) error) error {
	client, err := c.connect()
	if err != nil {
		return err
	}
	switch err := explain(action(client)); {
	case !errors.Is(err, fs.ErrPermission):
		return err
	case c.kerberos != nil:
		return fmt.Errorf("%w for the principal %q", err, client.User())
	default:
		return fmt.Errorf("%w for the user %q; HADOOP_USER_NAME chooses another", err, client.User())
	}
}

func (c *cluster) create(name string) (handle, error) {
	file := &clusterFile{datanodes: &c.datanodes}
	return file, c.with(func(client *connection) (err error) {
		file.client, file.blockSize = client, c.blockSize
		file.writer, err = client.CreateFile(name, c.replication, c.blockSize, 0o666&^c.umask)
		return err
	})
}

func (c *cluster) makeFolders(name string) error {
	return c.with(func(client *connection) error { return client.MkdirAll(name, 0o777&^c.umask) })
}

// syncFolder has nothing to do: the namenode logs a change before it answers.
func (c *cluster) syncFolder(string) error { return nil }

func (c *cluster) stat(name string) (info fs.FileInfo, err error) {
	err = c.with(func(client *connection) error {
		info, err = client.Stat(name)
		return err
	})
	return info, err
}

func (c *cluster) list(name string) (entries []fs.FileInfo, err error) {
	err = c.with(func(client *connection) error {
		entries, err = client.ReadDir(name)
		return err
	})
	return entries, err
}

func (c *cluster) open(name string) (reader Reader, err error) {
	err = c.with(func(client *connection) error {
		file, err := client.Open(name)
		if err != nil {
			return err
		}
		if file.Stat().IsDir() {
			return fmt.Errorf("%w: %s is not a file", ErrBadName, name)
		}
		reader = clusterReader{file, c.timeout}
		return nil
	})
	return reader, err
}

// clusterReader gives each read its own time-out.
type clusterReader struct {
	*hdfs.FileReader
	timeout time.Duration
}

func (r clusterReader) Read(p []byte) (int, error) {
	_ = r.SetDeadline(deadlineAfter(r.timeout)) // It fails only where the read does too.
	return r.FileReader.Read(p)
}

func (r clusterReader) ReadAt(p []byte, offset int64) (int, error) {
	_ = r.SetDeadline(deadlineAfter(r.timeout))
	return r.FileReader.ReadAt(p, offset)
}

func (c *cluster) rename(from, to string) error {
	return c.with(func(client *connection) error { return client.Rename(from, to) })
}

func (c *cluster) remove(name string) error {
	return c.with(func(client *connection) error { return client.Remove(name) })
}

func (c *cluster) reclaim(name string) (fs.FileInfo, error) {
	if err := c.endLease(name); err != nil {
		return nil, err
	}
	return c.stat(name)
}

// endLease keeps every byte that the datanodes have acknowledged. FileWriter.Abandon would
// drop the whole open block.
func (c *cluster) endLease(name string) error {
	if value, found := c.truncations.Load(name); found {
		// Recovering the lease would start a second recovery of the block, which races with the
		// truncation. Asking for the same size again only tells whether that is over.
		if t := value.(truncation); time.Since(t.began) < truncationPatience {
			return c.truncate(name, t.from, t.to)
		}
		c.truncations.Delete(name)
	}
	return c.with(func(client *connection) error {
		closed, err := client.RecoverLease(name)
		if err == nil && !closed {
			return ErrRecovering
		}
		return err
	})
}

// truncationPatience is how long datanodes get for a truncation before it is started again.
const truncationPatience = 30 * time.Second

type truncation struct {
	from, to int64
	began    time.Time
}

func (c *cluster) truncate(name string, from, to int64) error {
	if from == to {
		return nil
	}
	return c.with(func(client *connection) error {
		done, err := client.Truncate(name, to)
		if err == nil && !done {
			c.truncations.LoadOrStore(name, truncation{from, to, time.Now()})
			return ErrRecovering
		}
		if !IsUnanswered(err) {
			c.truncations.Delete(name)
		}
		return err
	})
}

// explain adds the server's own words, which the client leaves out of its errors, and
// marks the errors that mean an impossible name.
func explain(err error) error {
	if errors.Is(err, fs.ErrInvalid) {
		return fmt.Errorf("%w: %w", ErrBadName, err)
	}
	var remote hdfs.Error
	if !errors.As(err, &remote) {
		return err
	}
	message, _, _ := strings.Cut(remote.Message(), "\n")
	err = fmt.Errorf("%w: %s", err, message)
	switch remote.Exception() {
	case "org.apache.hadoop.fs.InvalidPathException",
		"org.apache.hadoop.fs.ParentNotDirectoryException",
		"org.apache.hadoop.hdfs.protocol.FSLimitException$PathComponentTooLongException":
		return fmt.Errorf("%w: %w", ErrBadName, err)
	case "java.io.IOException":
		if strings.Contains(message, "Pathname too long") {
			return fmt.Errorf("%w: %w", ErrBadName, err)
		}
	}
	return err
}

func deadlineAfter(timeout time.Duration) time.Time {
	if timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(timeout)
}
