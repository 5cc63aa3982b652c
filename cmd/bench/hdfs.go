//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

const hdfsFolder = "/bench"

// A cluster is the HDFS of the integration tests: a namenode and three datanodes on loopback.
type cluster struct {
	address string
	dir     string
	client  *hdfs.Client
	command *exec.Cmd
	// The cluster ends when this is closed.
	stdin io.Closer
}

func startCluster(ctx context.Context, dir string) (*cluster, error) {
	c := &cluster{dir: dir, command: exec.CommandContext(ctx, ".ci/hadoop/run", "Cluster", dir, "1")}
	owner, err := user.Current()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(dir + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	c.command.Stderr = log
	if c.stdin, err = c.command.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.command.Start(); err != nil {
		return nil, err
	}
	if c.address, err = bufio.NewReader(stdout).ReadString('\n'); err == nil {
		c.address = strings.TrimSpace(c.address)
		c.client, err = hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{c.address}, User: owner.Username})
	}
	if err != nil {
		c.stop()
		return nil, fmt.Errorf("HDFS did not start: %w; see %s", err, log.Name())
	}
	return c, nil
}

func (c *cluster) stop() {
	if c.client != nil {
		_ = c.client.Close()
	}
	_ = c.stdin.Close()
	_ = c.command.Wait()
	_ = os.RemoveAll(c.dir)
}

// hdfsOutput watches the blocks of one datanode, which has a replica of each. The namenode does not
// know how long Flume's open file is, and asking the cluster would take time from it.
type hdfsOutput struct {
	*cluster
	volumes []string
	// blocks has the largest size seen, since a block that moves between folders may be missed.
	blocks map[string]int64
	// earlier blocks are deleted some time after their files.
	earlier map[string]int64
}

func (c *cluster) emptyOutput() (output, error) {
	if err := c.client.RemoveAll(hdfsFolder); err != nil {
		return nil, err
	}
	volumes, _ := fs.Glob(os.DirFS(c.dir), "data/data[12]/current/BP-*/current")
	if len(volumes) == 0 {
		return nil, fmt.Errorf("%s has no folders of a datanode", c.dir)
	}
	o := &hdfsOutput{cluster: c, volumes: volumes, blocks: map[string]int64{}}
	_, err := o.size()
	o.earlier, o.blocks = o.blocks, map[string]int64{}
	return o, err
}

func (o *hdfsOutput) size() (total int64, err error) {
	for _, volume := range o.volumes {
		if err := filepath.WalkDir(filepath.Join(o.dir, volume), o.noteBlock); err != nil {
			return 0, err
		}
	}
	for _, size := range o.blocks {
		total += size
	}
	return total, nil
}

func (o *hdfsOutput) noteBlock(_ string, entry fs.DirEntry, err error) error {
	if err == nil {
		name := entry.Name()
		if _, old := o.earlier[name]; old || !strings.HasPrefix(name, "blk_") || strings.HasSuffix(name, ".meta") {
			return nil
		}
		var info fs.FileInfo
		if info, err = entry.Info(); err == nil {
			o.blocks[name] = max(o.blocks[name], info.Size())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// sync has nothing to add: how far a block is synced is between the sink and the datanodes.
func (o *hdfsOutput) sync() error { return nil }

func (o *hdfsOutput) check(s span) error {
	files, err := o.client.ReadDir(hdfsFolder)
	if err != nil {
		return err
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, path.Join(hdfsFolder, file.Name()))
	}
	return verifyFiles(s, paths, o.client.Open)
}
