package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentsmith/agentsmith/sandbox/internal/container"
)

// engineInfo is the answer to "info", from Docker or from Podman.
type engineInfo struct {
	OSType                 string
	SecurityOptions        []string
	MemoryLimit, PidsLimit bool
	ServerErrors           []string // some versions report these with exit status 0

	Host *struct { // Podman's
		CgroupControllers []string
		Security          struct{ Rootless bool }
	}
}

// inspect asks the engine what its containers will be like.
func (c *Client) inspect(ctx context.Context) (container.Engine, error) {
	var answer bytes.Buffer
	var info engineInfo
	err := c.run(ctx, nil, &answer, "info", "--format", "{{json .}}")
	if err == nil {
		err = json.Unmarshal(answer.Bytes(), &info)
	}
	if err == nil && len(info.ServerErrors) > 0 {
		err = errors.New(info.ServerErrors[0])
	}
	if err != nil {
		return container.Engine{}, fmt.Errorf("docker: no engine answers: %w", err)
	}
	if info.OSType == "windows" {
		return container.Engine{}, errors.New("docker: the engine runs Windows containers; switch it to Linux containers")
	}
	engine := container.Engine{Name: "docker", Image: c.options.Image}
	if host := info.Host; host != nil {
		engine.Rootless, engine.UserNamespaces = host.Security.Rootless, true
		engine.NoCgroup = !slices.Contains(host.CgroupControllers, "memory") || !slices.Contains(host.CgroupControllers, "pids")
		return engine, nil
	}
	engine.Rootless = slices.ContainsFunc(info.SecurityOptions, func(option string) bool { return strings.Contains(option, "name=rootless") })
	engine.UserNamespaces = engine.Rootless // it may be Podman behind Docker's API
	engine.NoCgroup = !info.MemoryLimit || !info.PidsLimit
	return engine, nil
}
