# The toolchains of the other languages whose projects examples/fix repairs.
command -v cargo >/dev/null || apt_install cargo
command -v npm >/dev/null || apt_install npm
command -v javac >/dev/null || apt_install default-jdk-headless
command -v mvn >/dev/null || apt_install maven
