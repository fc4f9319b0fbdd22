/* Who owns the other end of a connection within this machine. */
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reader/os/connection.h"

struct socket_request {
	struct nlmsghdr head;
	struct inet_diag_req_v2 body;
};

struct socket_reply {
	struct nlmsghdr head;
	struct inet_diag_msg body;
};

static bool describe_socket(struct inet_diag_sockid id, struct socket_reply *reply)
{
	const struct socket_request request = {
		{ .nlmsg_len = sizeof(request),
		  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST },
		{ .sdiag_family = AF_INET,
		  .sdiag_protocol = IPPROTO_TCP,
		  .idiag_states = ~0u,
		  .id = id },
	};
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	bool known;

	if (fd < 0)
		return false;
	known = send(fd, &request, sizeof(request), 0) > 0 &&
		recv(fd, reply, sizeof(*reply), MSG_DONTWAIT) == sizeof(*reply) &&
		reply->head.nlmsg_type == SOCK_DIAG_BY_FAMILY;
	close(fd);
	return known;
}

bool tcp_is_from_other_user(int fd)
{
	struct sockaddr_in ours = { 0 };
	struct sockaddr_in theirs = { 0 };
	struct socket_reply reply;

	if (getsockname(fd, (struct sockaddr *)&ours, &(socklen_t){ sizeof(ours) }) ||
	    getpeername(fd, (struct sockaddr *)&theirs, &(socklen_t){ sizeof(theirs) }))
		return true;
	return describe_socket((struct inet_diag_sockid){ .idiag_sport = theirs.sin_port,
							  .idiag_dport = ours.sin_port,
							  .idiag_src = { theirs.sin_addr.s_addr },
							  .idiag_dst = { ours.sin_addr.s_addr },
							  .idiag_cookie = { INET_DIAG_NOCOOKIE,
									    INET_DIAG_NOCOOKIE } },
			       &reply) &&
	       reply.body.idiag_uid && reply.body.idiag_uid != geteuid();
}
