/*
 * A second workload, in place of workload.c: two clients of a file server, and a disk driver behind
 * that.
 *
 * `app` reads, looks up a file that is missing, and writes. Each write makes `fs` start `indexer`,
 * which is more urgent than `fs` but less than `app`: an inversion through a server, unless the
 * server inherits. `backup` reads from another CPU, where there is one, and so takes the slow path.
 */
#include <tbuf/tbuf.h>

#include "syscalls.h"

enum priority {
	BACKUP = 1,
	FS,
	INDEXER,
	APP,
	DISK
};

enum label {
	READ = 1,
	LOOK_UP,
	WRITE,
	SECTOR
};

enum space {
	APP_SPACE = 1,
	FS_SPACE,
	DISK_SPACE
};

#define NO_SUCH_FILE (-2)
#define APP_PAUSE_TICKS 10
#define BACKUP_PAUSE_TICKS 7
#define INDEX_TICKS 4

static struct endpoint files;
static struct endpoint sectors;
static struct queue changes;

static void app(void)
{
	sys_enter_space(APP_SPACE, "app");
	for (;;) {
		sys_sleep(APP_PAUSE_TICKS);
		thread_work(1);
		sys_call(&files, READ);
		sys_call(&files, LOOK_UP);
		sys_call(&files, WRITE);
	}
}

static void backup(void)
{
	sys_enter_space(APP_SPACE, "app");
	for (;;) {
		sys_sleep(BACKUP_PAUSE_TICKS);
		sys_call(&files, READ);
	}
}

static void fs(void)
{
	int error = 0;

	sys_enter_space(FS_SPACE, "fs");
	for (;;) {
		uint32_t label = sys_reply_wait(&files, error);

		if (label == WRITE)
			queue_send(&changes, label);
		error = label == LOOK_UP ? NO_SUCH_FILE : sys_call(&sectors, SECTOR);
	}
}

static void indexer(void)
{
	sys_enter_space(FS_SPACE, "fs");
	for (;;) {
		queue_receive(&changes);
		thread_work(INDEX_TICKS);
	}
}

static void disk(void)
{
	sys_enter_space(DISK_SPACE, "disk");
	for (;;) {
		sys_reply_wait(&sectors, 0);
		thread_work(1);
	}
}

void workload_start(void)
{
	syscalls_init();
	tb_name_object(&files, "files");
	tb_name_object(&sectors, "sectors");
	tb_name_object(&changes, "changes");
	tb_name_label(READ, "read");
	tb_name_label(LOOK_UP, "look_up");
	tb_name_label(WRITE, "write");
	tb_name_label(SECTOR, "sector");

	thread_create("disk", DISK, 0, disk);
	thread_create("fs", FS, 0, fs);
	thread_create("indexer", INDEXER, 0, indexer);
	thread_create("app", APP, 0, app);
	thread_create("backup", BACKUP, 1, backup);
}

void workload_report(void)
{
	syscalls_report();
}
