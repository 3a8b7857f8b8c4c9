#include "symbols/names/demangle.h"
#include "symbols/names/short_names.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A name or symbol, and its label. */
typedef struct {
  const char *given, *expected;
} example;

static uint32_t add_function(xg_profile *profile, const char *given) {
  char *name = xg_demangle(given);
  uint32_t index;
  assert_null(xg_profile_add_function(profile, (uint32_t)profile->function_count,
                                      name ? name : given, &index));
  profile->functions[index].symbol = name ? given : NULL;
  g_free(name);
  return index;
}

static void check_together(const example *examples, size_t count) {
  xg_profile *profile = xg_profile_create();
  uint32_t *indexes = g_new(uint32_t, count);
  for (size_t i = 0; i < count; i++)
    indexes[i] = add_function(profile, examples[i].given);
  char **names = xg_short_names(profile, indexes, count);
  for (size_t i = 0; i < count; i++)
    assert_string_equal(names[i], examples[i].expected);
  g_strfreev(names);
  g_free(indexes);
  xg_profile_free(profile);
}

static void check_each(const example *examples, size_t count) {
  for (size_t i = 0; i < count; i++)
    check_together(&examples[i], 1);
}

#define CHECK(how, ...)                                                                            \
  how((const example[]){__VA_ARGS__}, G_N_ELEMENTS(((const example[]){__VA_ARGS__})))

static void return_types_go(void **state) {
  (void)state;
  CHECK(check_each, {"int tpl<Bits, 3>(Bits&)", "tpl"},
        {"unsigned long const* ns::get<int>(int)", "ns::get"},
        {"void (*ns::get<int>(int))(char)", "ns::get"}, {"int (&row<3>()) [3]", "row"},
        {"decltype(fp + 1) plus<int>(int)", "plus"},
        {"std::enable_if<3 < 4, void>::type less<3>()", "less"},
        {"std::enable_if<(3 > 4), void>::type more<3>()", "more"},
        {"(anonymous namespace)::X (anonymous namespace)::make<int>()", "make"},
        {"_Z6memberIiEM1AFilEv", "member"});
}

static void parts_of_a_function_have_names_of_their_own(void **state) {
  (void)state;
  CHECK(check_together, {"_Z8downloadi", "download"},
        {"_Z8downloadPZ8downloadiE18_Z8downloadi.Frame.actor", "download (.resume)"},
        {"_Z8downloadPZ8downloadiE18_Z8downloadi.Frame.destroy", "download (.destroy)"},
        {"_Z5fetchv.resume", "fetch (.resume)"}, {"_Z5sweepv._omp_fn.0", "sweep (._omp_fn.0)"},
        {"_Z5sweepv.omp_outlined.1", "sweep (.omp_outlined.1)"},
        {"scan._omp_fn.1", "scan._omp_fn.1"}, {"_Z3runPZ3runE9run.Frame.actor", "run.resume"});
}

static void operators_stay_whole(void **state) {
  (void)state;
  CHECK(check_each, {"operator|(Bits, Bits)", "operator|"}, {"operator<(Bits, Bits)", "operator<"},
        {"bool operator<<int>(A<int>, A<int>)", "operator<"},
        {"bool operator< <int>(A<int>, A<int>)", "operator<"},
        {"Out& operator<<<int>(Out&, A<int>)", "operator<<"},
        {"A<int>::operator->() const", "A::operator->"}, {"A::operator()(int)", "A::operator()"},
        {"A::operator new[](unsigned long)", "A::operator new[]"},
        {"A::operator std::vector<int, std::allocator<int> >() const", "A::operator vector"},
        {"operator\"\" _kb(unsigned long long)", "operator\"\" _kb"},
        {"void call<&operator>(A, A)>()", "call"}, {"operator_count(int)", "operator_count"});
}

static void noise_goes(void **state) {
  (void)state;
  CHECK(check_each, {"db::Key::Debug[abi:cxx11]() const", "db::Key::Debug"},
        {"std::__cxx11::list<int>::sort()", "std::list::sort"},
        {"std::vector<int, std::allocator<int>>::push_back", "std::vector::push_back"},
        {"holder()::'lambda'(int)::operator()(int) const", "holder::{lambda}"},
        {"holder()::'lambda0'(int)::operator()(int) const", "holder::{lambda#2}"},
        {"main::{lambda(int)#2}::operator()(int) const", "main::{lambda#2}"},
        {"main::$_0::operator()() const", "main::{lambda}"},
        {"non-virtual thunk to A::f()", "A::f::{thunk}"},
        {"a_rather_long_namespace_name::with_an_inner_part::first()", "with_an_inner_part::first"},
        {"a_class_with_a_long_name::~a_class_with_a_long_name()", "~a_class_with_a_long_name"});
}

static void rust_names(void **state) {
  (void)state;
  CHECK(check_each,
        {"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::main::{closure}"},
        {"_ZN50_$LT$app..Pool$LT$T$GT$$u20$as$u20$core..Clone$GT$5clone17h0123456789abcdefE",
         "app::Pool::clone"},
        {"core::slice::<impl [T]>::sort::h0123456789abcdef", "core::slice::sort"},
        {"_RINvCs1_3app4workmEB2_", "app::work"},
        {"<&mut app::Pool<u8> as core::fmt::Debug>::fmt", "&mut Pool::fmt"});
  CHECK(check_together, {"<app::Id as core::fmt::Debug>::fmt", "<app::Id as Debug>::fmt"},
        {"<app::Id as core::fmt::Display>::fmt", "<app::Id as Display>::fmt"});
}

static void other_text_is_left_alone(void **state) {
  (void)state;
  static const char *const texts[] = {"Total Frontend",
                                      "Read file(3)",
                                      "[Unknown frame(s)]",
                                      "main.(*T).run",
                                      "run (a.py:2)",
                                      "func@0x1234",
                                      "f(int) or g()",
                                      "-[A b:]",
                                      "</script>",
                                      "a<b",
                                      "#12",
                                      ""};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    check_together(&(example){texts[i], texts[i]}, 1);
}

static void only_what_differs_comes_back(void **state) {
  (void)state;
  CHECK(check_together, {"f(int)", "f(int)"}, {"f(ns::Key const&)", "f(Key)"}, {"g(int)", "g"});
  CHECK(check_together, {"A::get()", "A::get"}, {"A::get() const", "A::get const"});
  CHECK(
      check_together,
      {"std::vector<db::Key, std::allocator<db::Key>>::add(db::Key)", "std::vector<Key, …>::add"},
      {"std::vector<db::Row, std::allocator<db::Row>>::add(db::Row)", "std::vector<Row, …>::add"});
  CHECK(check_together, {"void f<std::pair<int, a::X>>()", "f<pair<int, a::X>>"},
        {"void f<std::pair<int, b::X>>()", "f<pair<int, b::X>>"});
  CHECK(check_together, {"put(Database*, Options const&, Key, int)", "put(…, int)"},
        {"put(Database*, Options const&, Key, long)", "put(…, long)"});
  CHECK(check_together,
        {"x::one::AClassWithALongName::and_a_long_method()",
         "one::AClassWithALongName::and_a_long_method"},
        {"x::two::AClassWithALongName::and_a_long_method()",
         "two::AClassWithALongName::and_a_long_method"});
  CHECK(check_together, {"_ZN1AD2Ev", "A::~A"}, {"_ZN1AD0Ev", "A::~A (deleting)"});
}

static void ids_are_the_last_resort(void **state) {
  (void)state;
  CHECK(check_together, {"f", "f #1 #1"}, {"f", "f #2"}, {"f #1", "f #1 #3"});
  CHECK(check_together, {"a\xFE", "a\xFE #1"}, {"a\xFF", "a\xFF #2"});
}

static void a_symbol_that_would_explode_stays_mangled(void **state) {
  (void)state;
  GString *symbol = g_string_new("_Z1f1AIiiE");
  for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
    g_string_append_printf(symbol, "S_IS%c_S%c_E", *digit, *digit);
  assert_null(xg_demangle(symbol->str));
  g_string_free(symbol, TRUE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(return_types_go),
      cmocka_unit_test(parts_of_a_function_have_names_of_their_own),
      cmocka_unit_test(operators_stay_whole),
      cmocka_unit_test(noise_goes),
      cmocka_unit_test(rust_names),
      cmocka_unit_test(other_text_is_left_alone),
      cmocka_unit_test(only_what_differs_comes_back),
      cmocka_unit_test(ids_are_the_last_resort),
      cmocka_unit_test(a_symbol_that_would_explode_stays_mangled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
