FROM localhost/agentsmith-test:latest
ENV FROM_IMAGE=image PATH=/opt/bin:$PATH
WORKDIR /app/sub
WORKDIR /app
