"""Turn a process of root's into one of another user, as "docker exec --user" would start it."""

import os


def become(who: str, set_home: bool) -> None:
    """The user is a name or a number, which a colon and a group may follow."""
    if os.getuid() != 0:
        return
    import grp
    import pwd

    user, _, group = who.partition(":")
    known = [entry for entry in pwd.getpwall() if user in (entry.pw_name, str(entry.pw_uid))]
    if not known and not user.isdigit():
        raise SystemExit(f"the image has no user {user}")
    name, _, uid, gid, _, home, _ = known[0] if known else ("", "", int(user), 0, "", "/", "")
    if group:
        gid = int(group) if group.isdigit() else grp.getgrnam(group).gr_gid
    os.setgroups(os.getgrouplist(name, gid) if name and not group else [gid])
    os.setgid(gid)
    os.setuid(uid)
    if set_home:
        os.environ["HOME"] = home


def start(who: str, set_home: bool, args: "list[str]") -> None:
    """Run a program as that user."""
    import signal

    become(who, set_home)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(args[0], args)
    except OSError as error:
        os.write(2, f"{args[0]}: {error.strerror}\n".encode())
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)
