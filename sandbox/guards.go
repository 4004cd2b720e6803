package sandbox

// The protections that [Info.Guards] can name.
const (
	GuardFiles       = "files"       // no host file is read or changed, even in its mode or times, but those configured
	GuardMetadata    = "metadata"    // nor can its existence, mode or times be seen
	GuardNetwork     = "network"     // no network; absent when [Config.Network] is set
	GuardEnvironment = "environment" // nothing of the host's environment can be read
	GuardSignals     = "signals"     // no host process can be signalled
	GuardPIDs        = "pids"        // nor seen
	GuardSyscalls    = "syscalls"    // no capabilities, and a seccomp filter
	GuardMemory      = "memory"      // [Limits.Memory] binds all processes together
	GuardProcesses   = "processes"   // so does [Limits.Processes]
	GuardDisk        = "disk"        // and [Limits.Disk]
	GuardCgroup      = "cgroup"      // the kernel backs the limits on memory and processes
)
