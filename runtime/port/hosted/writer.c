/* Leaving in a buffer's file how its writers ended: by exit(), by exec, or in some other way. */
#include "hosted.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/buffer_file.h"

/* In /proc/self/stat, counted from the space after the command's name. */
#define SPACES_BEFORE_START_TIME 19
#define UNKNOWN_PROCESS 1u

TB_UNTRACED void tb_hosted_read_text(const char *path, char text[TB_HOSTED_TEXT_BYTES])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, text, TB_HOSTED_TEXT_BYTES - 1);

	text[got > 0 ? got : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

static TB_UNTRACED uint64_t hash_word(uint64_t hash, const char *text)
{
	for (; *text && *text != ' '; text++)
		hash = tb_seal_step64_(hash, (unsigned char)*text);
	return hash;
}

/* Never 0, and the same after an exec. A pid alone comes again, as in each start of a container. */
static TB_UNTRACED uint32_t process_identity(void)
{
	char text[TB_HOSTED_TEXT_BYTES];
	const char *at;
	uint64_t hash;

	tb_hosted_read_text("/proc/sys/kernel/random/boot_id", text);
	hash = hash_word((uint64_t)getpid(), text);

	tb_hosted_read_text("/proc/self/stat", text);
	at = strrchr(text, ')');
	for (int spaces = 0; at && spaces <= SPACES_BEFORE_START_TIME; spaces++)
		at = strchr(at + 1, ' ');
	return at ? (uint32_t)(hash_word(hash, at + 1) >> 32) | 2u : UNKNOWN_PROCESS;
}

TB_UNTRACED bool tb_hosted_wrote_before_exec(const struct tb_header *header)
{
	return TB_WRITER_MARK(header) > UNKNOWN_PROCESS &&
	       TB_WRITER_MARK(header) == process_identity();
}

/* A daemon may have closed the descriptor, and opened something else under its number. */
static TB_UNTRACED bool writer_lock(const struct tb_hosted_file *file, int command, short *type)
{
	struct flock lock = { .l_type = *type, .l_start = TB_WRITER_LOCK_BYTE, .l_len = 1 };
	struct stat now;

	if (fstat(file->fd, &now) || now.st_dev != file->device || now.st_ino != file->inode ||
	    fcntl(file->fd, command, &lock))
		return false;
	*type = lock.l_type;
	return true;
}

/* The lock comes before the mark, so a writer that leaves meanwhile sees one or is overruled. */
TB_UNTRACED void tb_hosted_writer_begin(const struct tb_hosted_file *file, bool alone)
{
	uint32_t *mark = &TB_WRITER_MARK((struct tb_header *)file->region);

	writer_lock(file, F_SETLK, &(short){ F_RDLCK });
	if (alone || !tb_arch_load(mark))
		tb_arch_store(mark, process_identity());
}

TB_UNTRACED void tb_hosted_writer_end(const struct tb_hosted_file *file)
{
	uint32_t *mark = &TB_WRITER_MARK((struct tb_header *)file->region);
	uint32_t before = __atomic_exchange_n(mark, 0, __ATOMIC_SEQ_CST);
	short others = F_WRLCK;

	writer_lock(file, F_SETLK, &(short){ F_UNLCK });
	if (writer_lock(file, F_GETLK, &others) && others != F_UNLCK)
		tb_arch_store(mark, before ? before : UNKNOWN_PROCESS);
}
