:- module(planlog_policy_paths, [canonical/2, leaves_workspace/1, under/2, glob_matcher/3, matches/2]).
:- encoding(utf8).

/** <module> Paths and patterns, as text. Nothing here looks at a disk. */

:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).

%!  canonical(+Written:string, -Path:string) is det.

canonical(Written, Path) :-
    split_string(Written, "/", "", Names),
    ( string_code(1, Written, 0'/) -> Top = [""] ; Top = [] ),
    foldl(enter, Names, Top, Backwards),
    reverse(Backwards, Kept),
    foldl(join, Kept, Pieces, []),
    (   Kept == [] -> Path = "."
    ;   Kept == [""] -> Path = "/"
    ;   Pieces = [_|Joined], atomics_to_string(Joined, Path)
    ).

join(Name, ["/", Name|Pieces], Pieces).

enter("", Names, Names) :- !.
enter(".", Names, Names) :- !.
enter("..", [""], [""]) :- !.
enter("..", [Name|Names], Names) :- Name \== "..", !.
enter(Name, Names, [Name|Names]).

%!  leaves_workspace(+Path:string) is semidet.

leaves_workspace(Path) :-
    ( Path == ".." ; sub_string(Path, 0, _, _, "/") ; sub_string(Path, 0, _, _, "../") ),
    !.

%!  under(+Path:string, +Dir:string) is semidet.
%
%   Path is Dir or lies in it. A text that climbs, such as the command `src/../x`, is taken for where it leads.

under(Written, Dir) :-
    ( sub_string(Written, _, _, _, "..") -> canonical(Written, Path) ; Path = Written ),
    (   Dir == "."
    ->  \+ leaves_workspace(Path)
    ;   sub_string(Path, 0, Length, Left, Dir),
        ( Left =:= 0 -> true ; sub_string(Path, Length, 1, _, "/") )
    ).

%!  glob_matcher(+Kind, +Pattern:string, -Matcher) is det.
%
%   Kind is `path`, where a slash parts names, or `text`, where it is a character like any other. A `tree`
%   is a path and all below it.

glob_matcher(tree, Pattern, path-Trees) :-
    !,
    glob_matcher(path, Pattern, path-Choices),
    findall(Tree, ( member(Choice, Choices), append(Choice, [star], Tree) ), Trees).
glob_matcher(Kind, Pattern, Kind-Choices) :-
    string_codes(Pattern, Codes),
    findall(Choice, ( unbraced(Codes, Plain), choice(Kind, Plain, Choice) ), Choices).

unbraced(Codes, Plain) :-
    (   append(Before, [0'{|Rest], Codes),
        once(append(Inside, [0'}|After], Rest)),
        \+ memberchk(0'{, Inside),
        memberchk(0',, Inside)
    ->  split_string(Inside, ",", "", Options),
        member(Option, Options),
        string_codes(Option, Chosen),
        append(Chosen, After, Tail),
        append(Before, Tail, Next),
        unbraced(Next, Plain)
    ;   Plain = Codes
    ).

choice(text, Codes, Tokens) :-
    tokens(Codes, Tokens).
choice(path, Codes, Tokens) :-
    split_string(Codes, "/", "", Written),
    ( append(Folder, [""], Written) -> Open = ["**"] ; Folder = Written, Open = [] ),
    ( Folder = [Name], Name \== "." -> Anchored = ["**", Name] ; exclude(is_filler, Folder, Anchored) ),
    append(Anchored, Open, Names),
    maplist(name_token, Names, Tokens).

is_filler("").
is_filler(".").

name_token("**", star) :- !.
name_token(Name, name(Tokens)) :-
    string_codes(Name, Codes),
    tokens(Codes, Tokens).

tokens([], []).
tokens([Code|Codes], [Token|Tokens]) :-
    once(token(Token, [Code|Codes], Rest)),
    tokens(Rest, Tokens).

token(star) --> "*".
token(any) --> "?".
token(none_of([Range|Ranges])) --> ( "[!" ; "[^" ), range(Range), ranges(Ranges).
token(one_of([Range|Ranges])) --> "[", range(Range), ranges(Ranges).
token(code(Code)) --> [Code].

ranges([]) --> "]", !.
ranges([Range|Ranges]) --> range(Range), ranges(Ranges).

range(Low-High) --> [Low, 0'-, High], { High \== 0'] }, !.
range(Code-Code) --> [Code].

%!  matches(+Matcher, +Text:string) is semidet.

matches(Kind-Choices, Text) :-
    ( Kind == path -> split_string(Text, "/", "", Items) ; string_codes(Text, Items) ),
    member(Tokens, Choices),
    match(Tokens, Items),
    !.

% What stands between two stars may take the first place where it fits, so no earlier star is ever tried again.
match(Tokens, Items) :-
    stretch(Tokens, Items, Next),
    go_on(Next).

go_on(done).
go_on(star(Tokens, Items)) :-
    (   Tokens == []
    ->  true
    ;   stretch(Tokens, Items, Next)
    ->  go_on(Next)
    ;   Items = [_|Later],
        go_on(star(Tokens, Later))
    ).

stretch([], [], done).
stretch([Token|Tokens], Items, Next) :-
    (   Token == star
    ->  Next = star(Tokens, Items)
    ;   Items = [Item|Rest],
        fits(Token, Item),
        stretch(Tokens, Rest, Next)
    ).

fits(code(Code), Code).
fits(any, _).
fits(one_of(Ranges), Code) :-
    once(( member(Low-High, Ranges), between(Low, High, Code) )).
fits(none_of(Ranges), Code) :-
    \+ fits(one_of(Ranges), Code).
fits(name(Tokens), Name) :-
    string_codes(Name, Codes),
    match(Tokens, Codes).
