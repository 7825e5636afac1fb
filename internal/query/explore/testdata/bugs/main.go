// Bugs runs the program in the file NAME.go, or with a second argument its fixed twin.
// The lines marked as culprits, which a finding must blame, are model-labelled.
package main

import "os"

var fixed = len(os.Args) > 2

func main() {
	map[string]func(){
		"deep_handoff":              deepHandoff,
		"deep_lease":                deepLease,
		"deep_resize":               deepResize,
		"drain_taken_timer":         drainTakenTimer,
		"dropped_wakeup":            droppedWakeup,
		"expiry_after_renewal":      expiryAfterRenewal,
		"first_error_only":          firstErrorOnly,
		"flush_loses_item":          flushLosesItem,
		"grant_after_timeout":       grantAfterTimeout,
		"group_abandons_producer":   groupAbandonsProducer,
		"group_reuse":               groupReuse,
		"hang_behind_heartbeat":     hangBehindHeartbeat,
		"late_in_long_run":          lateInLongRun,
		"load_then_store":           loadThenStore,
		"lock_order":                lockOrder,
		"lost_cancel":               lostCancel,
		"map_order_locks":           mapOrderLocks,
		"missed_state":              missedState,
		"once_and_lock":             onceAndLock,
		"over_the_limit":            overTheLimit,
		"polite_livelock":           politeLivelock,
		"reader_waits_for_reader":   readerWaitsForReader,
		"recycled_node":             recycledNode,
		"reply_before_register":     replyBeforeRegister,
		"resume_out_of_order":       resumeOutOfOrder,
		"send_on_closed":            sendOnClosed,
		"signal_for_two":            signalForTwo,
		"sleepy_poll":               sleepyPoll,
		"stop_under_lock":           stopUnderLock,
		"tick_after_stop":           tickAfterStop,
		"ticker_left_running":       tickerLeftRunning,
		"unlock_skipped":            unlockSkipped,
		"unsubscribe_under_publish": unsubscribeUnderPublish,
	}[os.Args[1]]()
}
