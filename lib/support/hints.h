/* What hot code tells the compiler. */
#ifndef XG_SUPPORT_HINTS_H
#define XG_SUPPORT_HINTS_H

/* gcc 12 loses the hint of GLib's macros, which wrap the condition in an `if`. */
#define XG_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define XG_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define XG_ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
