#pragma once

#include <pthread.h>

#include <cerrno>

namespace mpitrace::trace {

/// Around our system calls in the application's threads: errno keeps its value, and a cancellation that is
/// pending waits for a cancellation point of the application's own.
class Unnoticed {
public:
    Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed() {
        pthread_setcancelstate(cancel_state_, nullptr);
        errno = errno_;
    }

private:
    int errno_ = errno;
    int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace mpitrace::trace
