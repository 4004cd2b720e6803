# Gitea, which the tests of issues and pull requests start themselves.
conda_install gitea=1.25
