/* The C++ types of a typed function's parameters where no host header declares the kernel's own. A generated
 * NAME_launch.h includes this if it needs them, and a program never names them. Each takes what the kernel's
 * parameter would. They refer to their argument, so they last only for the call. */
#ifndef CUKILN_LAUNCH_TYPES_H
#define CUKILN_LAUNCH_TYPES_H

#include <cukiln/launch.h>

#ifdef __cplusplus
extern "C++" {

#include <cstring>
#include <type_traits>

namespace cukiln_detail
{

/* A word or a star in the name of a type. The words of "long unsigned int" are one token, in any order. */
struct token {
    uint64_t hash; /* 0 at the end */
    bool is_outer; /* it is neither a scope nor in template arguments */
    bool is_scope;
    bool is_cast; /* it is the number in "(layout)1" */
};

constexpr bool is_word_character(char c)
{
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

/* A number counts without its suffix. */
constexpr uint64_t hash_word(const char *word)
{
    const bool is_number = *word >= '0' && *word <= '9';
    uint64_t hash = 0xcbf29ce484222325U;
    for (; is_word_character(*word) && (!is_number || *word <= '9'); word++)
        hash = (hash ^ static_cast<unsigned char>(*word)) * 0x100000001b3U;
    return hash;
}

/* Bit 0 is set for each word of an integer's type, and another bit for each that changes its meaning. */
constexpr uint64_t integer_bits(uint64_t word)
{
    constexpr uint64_t words[] = {hash_word("int"),     hash_word("signed"), hash_word("unsigned"),
                                  hash_word("short"),   hash_word("long"),   hash_word("char"),
                                  hash_word("__int128")};
    for (unsigned i = 0; i < sizeof words / sizeof *words; i++)
        if (word == words[i] || (i == 4 && word == hash_word("__int64")))
            return 1U | 1U << i;
    return 0;
}

/* Compilers differ in whether and where they print these. */
constexpr bool is_noise(uint64_t word)
{
    constexpr uint64_t words[] = {hash_word("const"),     hash_word("volatile"),  hash_word("struct"),
                                  hash_word("class"),     hash_word("union"),     hash_word("enum"),
                                  hash_word("anonymous"), hash_word("namespace"), hash_word("unnamed")};
    for (const uint64_t noise : words)
        if (word == noise)
            return true;
    return false;
}

constexpr bool starts_with(const char *text, const char *start)
{
    for (; *start; text++, start++)
        if (*text != *start)
            return false;
    return true;
}

/* The libraries' inline namespaces, such as Thrust's and CUB's, are not the same on the host. */
constexpr bool is_private_scope(const char *word, const char *end)
{
    for (const char *at = word; at < end; at++)
        if (starts_with(at, "_SM_") || starts_with(at, "_NS:"))
            return true;
    return *word == '_';
}

/* It passes over parentheses, so that the kernel's "(layout)1" is the number alone. */
struct lexer {
    const char *at;
    const char *const_word; /* the word that stands for const; a host's own const may lie before its type */
    int depth = 0;
    int parentheses = 0;

    constexpr token next()
    {
        token integer = {};
        bool is_negative = false;
        bool is_cast = false;
        for (; *at && depth >= 0 && (integer.hash == 0 || *at == ' ' || is_word_character(*at));) {
            if (parentheses > 0 || !is_word_character(*at)) {
                parentheses += (*at == '(') - (*at == ')');
                depth += (*at == '<') - (*at == '>');
                is_negative = *at == '-';
                is_cast = *at == ')' || (is_cast && is_negative);
                if (*at++ == '*' && parentheses == 0)
                    return {'*' + 0x100, depth == 0, false, false};
                continue;
            }
            const char *const word = at;
            const uint64_t hash = hash_word(starts_with(word, "__nv_bool") ? "bool" : word); /* as in nvcc */
            if (integer.hash != 0 && integer_bits(hash) == 0)
                break;
            while (is_word_character(*at))
                at++;
            const bool is_scope = *at == ':';
            if (integer_bits(hash) != 0)
                integer = {integer.hash | integer_bits(hash), depth == 0, false, false};
            else if (hash == hash_word(const_word))
                return {hash_word("const"), depth == 0, false, false};
            else if (!is_noise(hash) && !starts_with(word, "cukiln_") &&
                     !(is_scope && is_private_scope(word, at)))
                return {is_negative ? ~hash : hash, depth == 0 && !is_scope, is_scope, is_cast};
        }
        return integer;
    }

    constexpr uint64_t next_outer()
    {
        token found = next();
        while (found.hash != 0 && (!found.is_outer || found.hash == hash_word("const")))
            found = next();
        return found.hash;
    }
};

/* Compares the names without their scopes and template arguments. */
constexpr bool outer_names_match(const char *on_host, const char *in_kernel)
{
    lexer host = {on_host, "cukiln_const"};
    lexer kernel = {in_kernel, "const"};
    for (uint64_t outer = 1; outer != 0;) {
        outer = host.next_outer();
        if (outer != kernel.next_outer())
            return false;
    }
    return true;
}

/* Whether each template and each const in the name is one of those below, which show all their arguments. */
constexpr bool is_spelt_out(const char *name)
{
    const char *word = name;
    for (const char *at = name; *at; at++) {
        if ((*at == '<' && !starts_with(word, "cukiln_")) ||
            (at == word && hash_word(at) == hash_word("const")))
            return false;
        if (!is_word_character(*at))
            word = at + 1;
    }
    return true;
}

/* A name that is spelt out must have the kernel's tokens. Any other may lack default arguments, so its tokens
 * need only be among the kernel's, in the same order, and it has enumerators where the kernel's has casts. */
constexpr bool whole_names_match(const char *on_host, const char *in_kernel)
{
#if defined(__GNUC__) && !defined(__clang__) && !defined(__EDG__)
    const bool prints_inline_namespaces = true;
#else
    const bool prints_inline_namespaces = false;
#endif
    const bool is_exact = is_spelt_out(on_host);
    lexer host = {on_host, "cukiln_const"};
    lexer kernel = {in_kernel, "const"};
    for (token wanted = host.next();;) {
        const token found = kernel.next();
        if (found.hash == 0)
            return wanted.hash == 0;
        const bool may_be_lacking = !is_exact || (found.is_scope && !prints_inline_namespaces) ||
                                    (found.is_outer && found.hash == hash_word("const"));
        while (!is_exact && found.is_cast && wanted.is_scope)
            wanted = host.next();
        if (found.hash == wanted.hash || (!is_exact && found.is_cast))
            wanted = host.next();
        else if (!may_be_lacking)
            return false;
    }
}

/* Compilers leave default template arguments out of a name. So vec<float> is first turned into
 * cukiln_shape<vec, float, cukiln_constant<2>>, if its template has one of the shapes below. */
template <class Type> struct tag {
};
template <int Rank> struct rank : rank<Rank - 1> {
};
template <> struct rank<0> {
};

template <class Type> struct spelling;
template <class Type> using spelt = typename spelling<Type>::type;

template <auto Value> struct cukiln_constant;
template <class Type, class Qualifier> struct cukiln_qualified {
};
struct cukiln_const;

/* The kernel's name has the number of an enumerator or a character. */
template <class Type> constexpr auto as_number(Type value)
{
    if constexpr (std::is_enum<Type>::value)
        return +static_cast<typename std::underlying_type<Type>::type>(value);
    else if constexpr (std::is_integral<Type>::value && !std::is_same<Type, bool>::value)
        return +value;
    else
        return value;
}

template <auto Value> using number = cukiln_constant<as_number(Value)>;

template <class Type> tag<Type> *spell(tag<Type>, rank<0>);

/* A shape gives the kinds of a template's first one or three parameters, and the kind of all the rest. */
#define CUKILN_SPELL_class spelt
#define CUKILN_SPELL_auto number
#define CUKILN_SHAPE_(n, a, z)                                             \
    template <template <a, z...> class, class...> struct cukiln_shape##n { \
    };                                                                     \
    template <template <a, z...> class T, a A, z... Z>                     \
    tag<cukiln_shape##n<T, CUKILN_SPELL_##a<A>, CUKILN_SPELL_##z<Z>...>> *spell(tag<T<A, Z...>>, rank<n>)
#define CUKILN_LONG_SHAPE_(n, a, b, c, z)                                                 \
    template <template <a, b, c, z...> class, class...> struct cukiln_shape##n {          \
    };                                                                                    \
    template <template <a, b, c, z...> class T, a A, b B, c C, z... Z>                    \
    tag<cukiln_shape##n<T, CUKILN_SPELL_##a<A>, CUKILN_SPELL_##b<B>, CUKILN_SPELL_##c<C>, \
                        CUKILN_SPELL_##z<Z>...>>                                          \
        *spell(tag<T<A, B, C, Z...>>, rank<n>)

CUKILN_SHAPE_(1, class, class);
CUKILN_SHAPE_(2, class, auto);
CUKILN_SHAPE_(3, auto, class);
CUKILN_SHAPE_(4, auto, auto);
CUKILN_LONG_SHAPE_(5, class, class, class, auto);
CUKILN_LONG_SHAPE_(6, class, class, auto, class);
CUKILN_LONG_SHAPE_(7, class, class, auto, auto);
CUKILN_LONG_SHAPE_(8, class, auto, class, class);
CUKILN_LONG_SHAPE_(9, class, auto, class, auto);
CUKILN_LONG_SHAPE_(10, class, auto, auto, class);
CUKILN_LONG_SHAPE_(11, auto, class, class, auto);
CUKILN_LONG_SHAPE_(12, auto, class, auto, class);
CUKILN_LONG_SHAPE_(13, auto, class, auto, auto);
CUKILN_LONG_SHAPE_(14, auto, auto, class, class);
CUKILN_LONG_SHAPE_(15, auto, auto, class, auto);
CUKILN_LONG_SHAPE_(16, auto, auto, auto, class);

#undef CUKILN_SPELL_class
#undef CUKILN_SPELL_auto
#undef CUKILN_SHAPE_
#undef CUKILN_LONG_SHAPE_

template <class Tag> struct untagged;
template <class Type> struct untagged<tag<Type> *> {
    typedef Type type;
};

template <class Type> struct spelling : untagged<decltype(cukiln_detail::spell(tag<Type>(), rank<16>()))> {
};

template <class Type> struct spelling<const Type> {
    typedef cukiln_qualified<spelt<Type>, cukiln_const> type;
};

template <class Type, size_t Count> struct spelling<Type[Count]> {
    typedef spelt<Type> type[Count];
};

template <class Type, size_t Count> struct spelling<const Type[Count]> {
    typedef spelt<const Type> type[Count];
};

template <class Type> struct spelling<Type *> {
    typedef spelt<Type> *type;
};

/* The compiler's name for the type, with a few brackets after it. */
template <class Type> constexpr const char *name_of()
{
#if defined(_MSC_VER) && !defined(__clang__)
    const char *at = __FUNCSIG__;
    const char start = '<';
#else
    const char *at = __PRETTY_FUNCTION__;
    const char start = '=';
#endif
    while (*at != start)
        at++;
    return at + 1;
}

template <bool Condition> using only_if = typename std::enable_if<Condition, int>::type;

/* Where the kernel's name starts with a '?', its scopes and template arguments cannot be compared. */
template <class Type, const char *Name> constexpr bool has_name()
{
    if constexpr (!outer_names_match(name_of<Type>(), Name))
        return false;
    else if constexpr (*Name == '?')
        return true;
    else
        return whole_names_match(name_of<spelt<typename std::remove_cv<Type>::type>>(), Name);
}

template <class Type, const char *Name> constexpr bool is_named = has_name<Type, Name>();

template <class Type> constexpr bool is_argument = std::is_base_of<cukiln_argument, Type>::value;

} // namespace cukiln_detail

/* Takes a value of the type that has this name and size, or CUKILN_ARGUMENT(value) for any other. */
template <const char *Name, size_t Size> struct cukiln_value_of : cukiln_argument {
    cukiln_value_of(cukiln_argument argument) : cukiln_argument(argument)
    {
    }

    template <class Type,
              cukiln_detail::only_if<sizeof(Type) == Size && cukiln_detail::is_named<Type, Name>> = 0>
    cukiln_value_of(const Type &argument) : cukiln_argument{CUKILN_ADDRESS_(argument), Size}
    {
    }
};

/* The same for one of the toolkit's numbers, such as __half. Once the program has included that type's
 * header, it also takes whatever converts to the type. */
template <class Number, const char *Name, size_t Size> struct cukiln_number : cukiln_value_of<Name, Size> {
    using cukiln_value_of<Name, Size>::cukiln_value_of;

    template <class From, class To = Number, cukiln_detail::only_if<sizeof(To) == Size> = 0,
              cukiln_detail::only_if<!std::is_same<From, To>::value &&
                                     std::is_convertible<const From &, To>::value> = 0>
    cukiln_number(const From &argument) : cukiln_value_of<Name, Size>(cukiln_argument{bytes, Size})
    {
        const To converted = argument;
        std::memcpy(bytes, &converted, Size);
    }

    cukiln_number(const cukiln_number &) = delete;

    unsigned char bytes[Size];
};

/* Takes a pointer to the type that has this name, or one from cukiln_pointer() or cukiln_untyped(). */
template <const char *Name, class Void = void> struct cukiln_pointer_to {
    uint64_t address;

    cukiln_pointer_to(decltype(nullptr)) : address(0)
    {
    }

    cukiln_pointer_to(cukiln_any_pointer pointer) : address(pointer.address)
    {
    }

    template <class Type, cukiln_detail::only_if<std::is_convertible<Type *, volatile Void *>::value &&
                                                 cukiln_detail::is_named<Type, Name>> = 0>
    cukiln_pointer_to(Type *pointer) : address(reinterpret_cast<uintptr_t>(pointer))
    {
    }
};

template <const char *Name> using cukiln_pointer_to_const = cukiln_pointer_to<Name, const void>;

namespace cukiln_detail
{

/* The void pointer that may stand for a parameter's type, if that is a pointer. */
template <class Parameter> struct untyped {
    typedef untyped type;
};

template <class Type> struct untyped<Type *> {
    typedef typename std::conditional<std::is_const<Type>::value, const void *, void *>::type type;
};

template <const char *Name, class Void> struct untyped<cukiln_pointer_to<Name, Void>> {
    typedef Void *type;
};

template <class From, class To>
constexpr bool is_untyped_for =
    std::is_pointer<From>::value &&std::is_void<typename std::remove_pointer<From>::type>::value
        &&std::is_convertible<From, typename untyped<To>::type>::value;

template <class From, class To>
constexpr bool converts = std::is_convertible<const From &, To>::value || is_untyped_for<From, To>;

template <class From, class To> cukiln_argument convert(const void *source, void *storage)
{
    if constexpr (is_untyped_for<From, To>) {
        return {source, sizeof(From)};
    } else if constexpr (converts<From, To>) {
        From const &from = *static_cast<const From *>(source);
        const To converted = static_cast<To>(from);
        if constexpr (is_argument<To> && sizeof(To) > sizeof(cukiln_argument)) /* it holds its own bytes */
            return {std::memcpy(storage, converted.value, converted.size), converted.size};
        else if constexpr (is_argument<To>)
            return {converted.value, converted.size};
        else
            return {std::memcpy(storage, CUKILN_ADDRESS_(converted), sizeof converted), sizeof converted};
    } else {
        return {nullptr, 0};
    }
}

template <class... Types> constexpr size_t largest_size()
{
    size_t largest = 0;
    ((largest = sizeof(Types) > largest ? sizeof(Types) : largest), ...);
    return largest;
}

} // namespace cukiln_detail

/* A parameter whose type differs among a family's kernels. It takes what any of them would, a void pointer
 * for a pointer, or CUKILN_ARGUMENT(value). */
template <class... Types> class cukiln_one_of
{
  public:
    cukiln_one_of(cukiln_argument argument) : source(argument)
    {
    }

    template <class From, cukiln_detail::only_if<!cukiln_detail::is_argument<From> &&
                                                 (cukiln_detail::converts<From, Types> || ...)> = 0>
    cukiln_one_of(const From &argument)
        : source{CUKILN_ADDRESS_(argument), 0}, converters(converters_from<From>)
    {
    }

    /* An array decays to this, so its address is kept here. */
    template <class From, cukiln_detail::only_if<(cukiln_detail::converts<From *, Types> || ...)> = 0>
    cukiln_one_of(From *argument) : source{nullptr, 0}, converters(converters_from<From *>)
    {
        std::memcpy(pointer, &argument, sizeof argument);
    }

    cukiln_one_of(decltype(nullptr)) : source{nullptr, 0}, converters(converters_from<decltype(nullptr)>)
    {
    }

    /* The argument as the type at this place in the list, with a NULL value if it does not convert. */
    cukiln_argument as(size_t place)
    {
        return converters ? converters[place](source.value ? source.value : pointer, storage) : source;
    }

  private:
    typedef cukiln_argument (*converter)(const void *source, void *storage);
    template <class From>
    static constexpr converter converters_from[] = {cukiln_detail::convert<From, Types>...};

    cukiln_argument source;
    const converter *converters = nullptr;
    alignas(void *) unsigned char pointer[sizeof(void *)] = {};
    unsigned char storage[cukiln_detail::largest_size<Types...>()];
};
}
#endif

#endif
