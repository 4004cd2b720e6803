FROM localhost/agentsmith-test:latest
RUN echo "no such package" && false
