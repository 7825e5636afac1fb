package launch

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// jobObject returns a job object whose processes Windows kills when ddgen's handle to it closes. Their children are not in it.
var jobObject = sync.OnceValues(func() (windows.Handle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
	// The call takes the structure by its address.
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return handle, err
})

// tie has process pid killed when ddgen ends. If Windows refuses, the process merely runs untied.
func tie(pid int) (untie func()) {
	untie = func() {}
	handle, err := jobObject()
	if err != nil {
		return untie
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err == nil {
		_ = windows.AssignProcessToJobObject(handle, process)
		_ = windows.CloseHandle(process)
	}
	return untie
}

// Finish has nothing to do, since the job object ends with ddgen.
func Finish() {}
