// Access to plain fields that other threads, or a reader of the mapped file, can see.
#pragma once

#include <type_traits>

namespace mpitrace::trace {

template <class T>
T peek(const T& field) {
    std::remove_const_t<T> value;
    __atomic_load(&field, &value, __ATOMIC_RELAXED);
    return value;
}

template <class T>
void poke(T& field, std::type_identity_t<T> value) {
    __atomic_store(&field, &value, __ATOMIC_RELAXED);
}

/// Stores after all earlier writes, so that a process killed at any point leaves no half-written record.
template <class T>
void publish(T& field, std::type_identity_t<T> value) {
    __atomic_store(&field, &value, __ATOMIC_RELEASE);
}

template <class T>
T increment(T& field) {
    return __atomic_add_fetch(&field, 1, __ATOMIC_RELAXED);
}

}  // namespace mpitrace::trace
