/* How Zephyr announces a low-power state. */
enum pm_state {
	PM_STATE_SUSPEND_TO_IDLE
};

struct pm_notifier {
	void (*state_entry)(enum pm_state state);
	void (*state_exit)(enum pm_state state);
};

void pm_notifier_register(struct pm_notifier *notifier);
