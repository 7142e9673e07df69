"""Twelve made-up students, as their tutors describe them. Lessons 01 and 02 read these."""

STUDENTS = [
    "Maya Okafor studies computer science at Lakeside University. "
    "Her GPA: 3.7. She is in the chess club.",
    "Daniel Reyes studies computer science at Hillcrest University. "
    "His grades: 3.8 GPA. He is in the robotics club.",
    "Yuki Tanaka, a biology major at Riverton College, keeps a 3.9 GPA and sings in the choir.",
    "Omar Haddad is reading economics at Northgate University. "
    "His grade point average is 3.2 out of 4.0, and he runs the debate club.",
    "Lena Fischer has a GPA of 3.5 in physics at Westbrook University. "
    "She belongs to the astronomy club and the hiking club.",
    "Tomas Silva studies history at Eastfield College. "
    "His grades: 2.9 last year, 3.4 now. He is in the film club.",
    "Priya Nair is a mathematics student at Lakeside University and a member of the coding club. "
    "GPA: 4.0.",
    "Sam Whitfield has just started nursing at Riverton College, and has no GPA yet. "
    "Sam is in the running club.",
    "Amara Diallo majors in design at Hillcrest University. "
    "Her grades: 2nd in her class, 3.6 GPA. She leads the photography club.",
    "Chen Wei is a chemistry student with a 3.3 GPA at Northgate University. He is in no club.",
    "Sofia Rossi studies law at Westbrook University, where she is in the drama club. "
    "She gets mostly As and Bs, for a GPA of 3.4.",
    "Noah Berg, of the sailing club, studies geology at Eastfield College. "
    "His GPA is three point one.",
]

TRUE_GPAS = [3.7, 3.8, 3.9, 3.2, 3.5, 3.4, 4.0, None, 3.6, 3.3, 3.4, 3.1]
